from pedcast.registry.metric_names import metric_points, validation_scores


def test_only_headline_scores_have_plain_names_and_validation_takes_all_windows():
    scores = {"min_ade": 0.384, "min_ade_all": 0.552, "area_50": 2.0, "error_step_03": 0.3}
    assert metric_points(scores) == [
        ("min_ade", 0.384, 0),
        ("verbose/min_ade_all", 0.552, 0),
        ("verbose/area_50", 2.0, 0),
        ("verbose/error_by_step", 0.3, 3),
    ]
    assert metric_points(scores, "validation", site=True)[:2] == [
        ("val_site_min_ade", 0.552, 0),
        ("verbose/val_site_area_50", 2.0, 0),
    ]


def test_a_run_from_an_earlier_version_gives_its_score_over_all_windows():
    assert validation_scores({"val_min_ade": 0.384, "val_min_ade_all": 0.552, "ade": 1.0}) == {"val_min_ade": 0.552}
