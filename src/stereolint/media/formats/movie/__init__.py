"""The parts of video files that PyAV neither hands over nor writes."""
