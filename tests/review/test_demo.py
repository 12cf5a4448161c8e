from mammoview.imaging.files import read_image


def test_no_two_images_of_the_demo_are_the_same(demo):
    assert len({read_image(path).identity for path in demo[0].iterdir()}) == 16
