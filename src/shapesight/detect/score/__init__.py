"""The features and boosted trees by which the classic detector scores candidates."""
