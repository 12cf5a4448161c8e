def test_a_simulation_that_failed_can_be_run_again(table, tmp_path, command):
    arguments = "simulate", table.parent / "1.png", "-o", tmp_path / "pairs", "--pairs", 1
    status, _, _ = command(*arguments)
    assert status == 1
    status, _, _ = command(*arguments, "--spacing", 0.25)
    assert status == 0
