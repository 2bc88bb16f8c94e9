"""Finds components and says who provides each."""

from pla_flow.registry.catalogue import Registry as Registry
