"""The three languages: a subset of UML, the Tez DAG (`Job`) and the Petri net (`Net`)."""
