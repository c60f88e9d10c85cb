"""Running a job over many inputs: in order, in parallel, and so that one bad input costs one result."""
