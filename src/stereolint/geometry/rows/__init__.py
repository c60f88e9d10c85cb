"""Correspondence along the rows of two straightened eyes, in both directions, at the speed that checking needs.

Unlike `sparse_matching` it gives a match for every place. Unlike `dense`, which wants the true depth, it is coarse,
and also says how badly each place matches, since a fault is what no depth explains.
"""
