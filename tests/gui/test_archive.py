"""The archive's dialog with a classic archive."""

from tests.exchange.archive.holdings import image
from tests.servers import dcmqrscp, free_port


def test_a_classic_archive_is_tested_searched_opened_and_remembered(launch, tmp_path):
    own_port = free_port()
    with dcmqrscp(tmp_path, own_port, "--disable-get") as port:
        app = launch()
        app.keys("Ctrl+K")
        dialog = app.dialog
        login = dialog.login
        app.choose(login.protocol, "classic")
        assert not login.url.isVisible()
        login.host.setText("127.0.0.1")
        login.port.setText(str(port))
        login.own_port.setText(str(own_port))
        app.press("Test connection")
        assert "AE title" in dialog.status.text()
        login.title.setText("PACS")
        app.press("Test connection")
        assert dialog.status.text() == "The archive answers."

        login.archive().store([image(), image(name="Doe^Jane^^", date="20220101", number=1)])
        dialog.name.setText("DOE JANE")
        app.press("Search")
        app.press("Open study")
        assert app.state.case.date == "2024-01-01"
        assert app.state.images.prior.date == "2022-01-01"
        app.keys("Ctrl+K")
        assert app.dialog.login.archive().port == port
