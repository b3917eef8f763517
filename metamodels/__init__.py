"""The languages: UML, its expressions and units; a job and its cluster; the Petri net."""
