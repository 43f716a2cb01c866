image: thor3.png
resolution: 0.01
origin: [-11.0, -10.0, 0.0]
