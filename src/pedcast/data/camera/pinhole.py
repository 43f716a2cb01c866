"""A pinhole camera over flat ground, and the size at which it sees a person."""

from dataclasses import dataclass

import numpy as np

from pedcast.data.points import checked_points

HEAD_RADIUS = 0.1  # metres
FOOT_REACH = 0.12  # metres by which the nearer foot is in front of the body, averaged over a stride


@dataclass(frozen=True)
class Camera:
    """A camera with square pixels, no lens distortion, and its optical axis through the image's centre.

    The ground's origin is below the camera. Its y axis points away from the camera, and its x axis to the right.

    Args:
        focal: The focal length, in pixels.
        tilt: How far it looks down from the horizontal, in radians.
        roll: How far the horizon is turned clockwise in the image, in radians.
        height: Its height above the ground, in metres.
        image_size: The image's width and height, in pixels.

    Example:
        >>> import pedcast
        >>> camera = pedcast.Camera(focal=800, tilt=0, roll=0, height=2, image_size=(640, 480))
        >>> camera.project([1, 10, 0]).tolist()
        [400.0, 400.0]
    """

    focal: float
    tilt: float
    roll: float
    height: float
    image_size: tuple[int, int]

    @property
    def matrix(self) -> np.ndarray:
        """The (3, 4) projection from (x, y, z, 1) in metres to homogeneous pixels, whose last entry is the depth."""
        (sin_tilt, sin_roll), (cos_tilt, cos_roll) = np.sin([self.tilt, self.roll]), np.cos([self.tilt, self.roll])
        tilted = np.array([[1, 0, 0], [0, -sin_tilt, -cos_tilt], [0, cos_tilt, -sin_tilt]])
        rolled = np.array([[cos_roll, -sin_roll, 0], [sin_roll, cos_roll, 0], [0, 0, 1]])
        lens = np.array([[self.focal, 0, self.image_size[0] / 2], [0, self.focal, self.image_size[1] / 2], [0, 0, 1]])
        return lens @ rolled @ tilted @ np.column_stack([np.eye(3), [0, 0, -self.height]])

    @property
    def homography(self) -> np.ndarray:
        """The (3, 3) matrix from (x, y, 1) in pixels to metres on the ground."""
        return np.linalg.inv(self.matrix[:, [0, 1, 3]])

    def project(self, points: np.ndarray) -> np.ndarray:
        """Where points appear in the image.

        Args:
            points: (..., 3) x, y and height, in metres.

        Returns:
            (..., 2) pixels.
        """
        matrix = self.matrix
        seen = checked_points(points, axes=3) @ matrix[:, :3].T + matrix[:, 3]
        return seen[..., :2] / seen[..., 2:]


def box_heights(camera: Camera, feet: np.ndarray, person_height: float) -> np.ndarray:
    """The height in pixels (N,) of the box round a person whose box has its bottom centre at `feet` (N, 2).

    It is worked out in homogeneous coordinates, so it passes smoothly through zero at the horizon, as a fit needs.
    """
    matrix = camera.matrix
    ground = np.column_stack([feet, np.ones(len(feet))]) @ camera.homography.T  # (x, y, 1) / depth
    nearness = ground[:, 2]
    to_head = matrix @ [0, FOOT_REACH, person_height - HEAD_RADIUS, 0]
    head_depth = np.maximum(1 + nearness * to_head[2], 0.05)  # as a share of the feet's depth
    head_row = (feet[:, 1] + nearness * to_head[1]) / head_depth
    return feet[:, 1] - head_row + HEAD_RADIUS * camera.focal * nearness / head_depth
