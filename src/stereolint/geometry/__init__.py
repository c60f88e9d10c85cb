"""Valid area, alignment, disparity, occlusion and warping."""
