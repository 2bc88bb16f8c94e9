"""From YAML text or a mapping to a validated Workflow."""

from pla_flow.workflow.builder import read_workflow as read_workflow
from pla_flow.workflow.plan import Workflow as Workflow
