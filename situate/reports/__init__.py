"""The alarm report and the evaluation, as text and as pages."""
