from .adjustment import Adjustment as Adjustment
from .pipeline import adjust as adjust
from .pipeline import plan_by_solver as plan_by_solver
