"""What a column's name says: its role, and often its unit."""

import re
from functools import lru_cache


def spellings(**groups: str) -> dict[str, str]:
    """{word: key} for each of the space-separated words that is given under a key."""
    return {word: key for key, group in groups.items() for word in group.split()}


UNIT_WORDS = spellings(
    m="m metre metres meter meters",
    cm="cm",
    mm="mm",
    ft="ft feet",
    px="px pix pixel pixels",
    deg="deg degree degrees",
    s="s sec secs second seconds",
    ms="ms msec millis milliseconds",
    us="us µs μs usec micros microseconds",
    ns="ns nsec nanos nanoseconds",
    frame="frame frames",
)
_PERSON = "(track|tracker|tracking|tracklet|traj|trajectory|ped|pedestrian|pers|person|agent|obj|object|target|subject)"
_PLACE = (
    "(pos|position|loc|location|coord|coordinate|world|ground|center|centre|centroid|mid|foot|feet|est|pixel|utm|c|p)"
)
_NUMBER = "(id|no|nr|num|number|idx|index)"
_BOX = "(bb|bbox|box|boundingbox|rect|det|detection|roi)"
_CENTRE = "(c|center|centre|centroid|mid)"
# Matched against the name in lower case, with its unit and everything but letters and digits removed.
ROLES = {
    "id": f"id|pid|tid|uid|uuid|particle|{_PERSON}({_NUMBER}|uuid|name)?|id{_PERSON}",
    "frame": f"f|fr|fid|frame{_NUMBER}?|frames|step|timestep",
    "time": "t|ts|time|(time)?stamp|datetime|elapsed(time)?|(epoch|unix|utc)(time|timestamp)?|time(stamp)?utc",
    "x": f"{_PLACE}?x|x{_PLACE}|easting",
    "y": f"{_PLACE}?y|y{_PLACE}|northing",
    "z": f"{_PLACE}?z|z{_PLACE}",
    "left": f"{_BOX}?(left|xmin|minx|x1|xtl|tlx|topleftx|xleft|leftx)|{_BOX}[xl]",
    "top": f"{_BOX}?(top|ymin|miny|y1|ytl|tly|toplefty|ytop|topy)|{_BOX}[yt]",
    "right": f"{_BOX}?(right|xmax|maxx|x2|xbr|brx|bottomrightx|xright|rightx)|{_BOX}r",
    "bottom": f"{_BOX}?(bottom|ymax|maxy|y2|ybr|bry|bottomrighty|ybottom|bottomy)|{_BOX}b",
    "x0": f"{_BOX}?x0",  # beside these, x1 and y1 are the far corner
    "y0": f"{_BOX}?y0",
    "center_x": f"{_BOX}({_CENTRE}x|x{_CENTRE})",
    "center_y": f"{_BOX}({_CENTRE}y|y{_CENTRE})",
    "width": f"{_BOX}?(w|width)|bw",
    "height": f"{_BOX}?(h|height)|bh",
    "length": "l|length|depth",
    "date": "date",
    "nanoseconds": "nsecs|nanosec",  # within the second, as ROS writes a stamp
    "degrees": "lat|latitude|lon|lng|long|longitude",
    "recording": f"(scene|recording|video|clip|sequence|session|dataset|run|trial|experiment|episode|camera|cam|site)"
    f"({_NUMBER}|name|file)?|seq(name)?id|seqname",
    "file": f"(file|source|src|input|stream|sensor|device|channel|view|take)({_NUMBER}|name|file|path)?|(video)?path",
    "occasion": f"(day|weekday|week|location|place|venue|building|floor|store|shop|room)({_NUMBER}|name)?",
    "kind": "(agent|obj|object|track|user)?(kind|label|class|cls|type|category)(id|name|idx|index|label)?",
}
CENTRE = re.compile(f"{_CENTRE}[xy]|[xy]{_CENTRE}")
ON_GROUND = re.compile("foot|feet|world|ground|utm|est|easting")
RECORDING_ROLES = {"recording", "file", "occasion"}  # columns that can tell one recording from another


def words(name: str) -> list[str]:
    """The lower-case words of a name such as "trackID" or "pos_x"."""
    return re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z]{2})(?=[A-Z])", " ", name).lower())


@lru_cache(maxsize=1024)
def meaning(name: str) -> tuple[str | None, str | None]:
    """The role and the unit: "Time (ms)" gives ("time", "ms"), "x_est" ("x", None) and "colour" (None, None)."""
    parts = words(name)
    unit = UNIT_WORDS.get(parts[-1]) if parts else None
    if len(parts) == 1 and unit in ("s", "ms", "us", "ns") and parts != ["s"]:
        return "time", unit
    if len(parts) == 1:
        unit = None
    stem = "".join(parts[:-1] if unit else parts).removesuffix("in" if unit else "")
    role = next((role for role, pattern in ROLES.items() if re.fullmatch(pattern, stem)), None)
    if unit == "frame" and role in ("time", "recording", "frame"):
        return "frame", None
    if unit == "frame" and role == "id":
        return None, None
    return role, "px" if role in ("x", "y") and "pixel" in stem else unit
