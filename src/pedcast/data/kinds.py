"""The kinds of road user. Arrays hold a kind as its index in KINDS."""

KINDS = ("pedestrian", "cyclist", "vehicle", "robot", "other")
PEDESTRIAN, CYCLIST, VEHICLE, ROBOT, OTHER = range(len(KINDS))
