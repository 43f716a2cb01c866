"""The methods that the survey of Tan et al. (2022) compares. docs/baselines.md lists our departures from each."""
