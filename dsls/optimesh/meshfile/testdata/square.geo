// Gmsh 4.15 made the .msh files beside this one:
//   gmsh -2 square.geo -format msh22|msh41 [-bin] [-save_parametric] [-part 2]
Point(1) = {0, 0, 0, 2}; Point(2) = {1, 0, 0, 2}; Point(3) = {1, 1, 0, 2}; Point(4) = {0, 1, 0, 2};
Line(1) = {1, 2}; Line(2) = {2, 3}; Line(3) = {3, 4}; Line(4) = {4, 1};
Curve Loop(1) = {1:4}; Plane Surface(1) = {1};
Physical Point("corner") = {1};
Physical Curve("left side") = {4};
Physical Curve("walls") = {1, -4};
Physical Curve(40) = {2};
Physical Surface("all") = {1};
Physical Surface("turned") = {-1};
