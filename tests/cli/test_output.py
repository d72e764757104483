import time

from ludolab.cli import output


def test_progress_is_logged_where_there_is_no_terminal(capsys, monkeypatch):
    monkeypatch.setattr(output, "LOG_SECONDS", 0.01)
    with output.progress_bar() as progress:
        progress.begin("Playing", 2000)
        progress.advance(1500)
        for _ in range(1000):
            time.sleep(0.01)
            shown = capsys.readouterr()
            assert not shown.out
            if "Playing... 1,500 of 2,000" in shown.err:
                return
    raise AssertionError("no line of progress came")
