"""The ways to cause each category of fault."""
