"""HEIC and AVIF, which share the container of ISO/IEC 23008-12."""
