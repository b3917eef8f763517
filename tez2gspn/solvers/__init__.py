"""The engines. `sim` and `exact` see only a net and its measures; `fluid` works on the job."""
