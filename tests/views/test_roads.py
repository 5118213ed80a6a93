from dataclasses import replace

from urbanzones.views.roads import map_roads


def test_main_roads_run_down_to_tertiary_with_their_ramps_and_paths_are_left_out(town):
    classes = ["motorway_link", "tertiary", "residential", "footway", "service"]
    main, streets = map_roads(replace(town, roads=town.roads[:5].assign(road_class=classes)))
    assert (main["road_class"].tolist(), streets["road_class"].tolist()) == (classes[:2], classes[2:3])
