"""The fluid model of Gianniti et al. (2017), carried from map and reduce to any DAG."""
