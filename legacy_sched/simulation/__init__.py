"""Simulation: pods go through the scheduling queue, binding and preemption on a virtual clock."""
