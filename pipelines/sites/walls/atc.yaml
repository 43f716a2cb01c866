image: localization_grid_white.jpg
resolution: 0.05
origin: [-60.0, -40.0, 0.0]
