"""From a scenario file to its budget, its bill and its alternatives."""

from ctxaudit.planning.plans.plan import Plan, plan
from ctxaudit.planning.plans.scenario import Scenario, load_scenario

__all__ = ["Plan", "Scenario", "load_scenario", "plan"]
