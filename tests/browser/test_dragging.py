"""The chart that is dragged: by mouse, finger and keyboard."""

import json

import pytest

from tests.browser.driver import after, new_page, settled, visit

pytestmark = pytest.mark.browser


def handles(page):
    return page.locator("figure").get_by_role("slider")


def heights(page):
    handles(page).first.wait_for()
    return handles(page).evaluate_all("all => all.map(handle => Number(handle.ariaValueNow))")


def lines(page):
    return page.locator("figure path").evaluate_all("all => all.map(path => path.getAttribute('d'))")


def centre(handle):
    handle.evaluate("handle => handle.scrollIntoView({block: 'center'})")
    box = handle.bounding_box()
    return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2


def hold_and_pull(page, handle, down):
    """Returns where the pointer ends."""
    x, y = centre(handle)
    page.mouse.move(x, y)
    page.mouse.down()
    page.mouse.move(x, y + down, steps=3)
    return x, y + down


def test_a_bum_function_follows_the_mouse_before_the_server_knows_and_reopens_from_its_link(page):
    opening = visit(page, "/learn?lesson=BUM+function")
    start, drawn, handle = heights(page), lines(page), page.get_by_role("slider", name="lowest 40%")
    pointer = hold_and_pull(page, handle, 90)
    assert centre(handle) == pytest.approx(pointer, abs=2)
    assert lines(page) != drawn and settled(page) == opening and "drag" not in page.url
    moved, dragged = after(page, page.mouse.up), heights(page)
    assert dragged[1] == dragged[3] < start[1] and dragged[4:] == start[4:], "It pushes those in its way."
    assert json.loads(moved)[0][0]["y"][:2] == pytest.approx([dragged[1], 0])
    assert visit(page, page.url) == moved and heights(page) == dragged
    hold_and_pull(page, handle, -20)
    after(page, page.mouse.up)
    assert after(page, page.get_by_role("button", name="Put the points back").click) == opening
    assert heights(page) == start


def test_the_keyboard_moves_a_control_point_and_keeps_its_focus(page):
    visit(page, "/learn?lesson=Splines")
    page.get_by_role("slider", name="Control point 3").focus()
    page.keyboard.press("Tab")
    after(page, lambda: [page.keyboard.press(key) for key in ["PageDown"] * 3 + ["ArrowDown"] * 5])
    assert heights(page)[4] == 0.15 and page.get_by_text("The curve never falls").is_visible()
    after(page, lambda: page.keyboard.press("Home"))
    assert heights(page)[4] == 0 and page.get_by_text("The curve falls where it is red").is_visible()
    after(page, lambda: page.locator(".st-key-spline_degree").get_by_role("slider").press("ArrowLeft"))
    assert heights(page)[2:5] == [0.07, 0, 0.68], "The nearest of the new points takes over the move."


def test_a_finger_drags_a_point_and_not_the_page(browser, address):
    page = new_page(browser, 390, 844, base_url=address, has_touch=True, is_mobile=True, color_scheme="dark")
    visit(page, "/learn?lesson=Splines")
    handle, screen = handles(page).nth(4), page.context.new_cdp_session(page)
    x, y = centre(handle)

    def touch(kind, *ys):
        screen.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": [{"x": x, "y": y} for y in ys]})

    touch("touchStart", y + 14)  # just beside the dot
    for pulled in (20, 40, 60):
        touch("touchMove", y + 14 - pulled)
    after(page, lambda: touch("touchEnd"))
    assert handle.bounding_box()["y"] + 7 == pytest.approx(y - 60, abs=2)
    assert heights(page)[4] > 0.75 and "drag=" in page.url
    page.context.close()


def test_an_expert_drags_the_operator_sees_its_price_reloads_and_undoes_it(page):
    visit(page, "/")
    after(page, page.get_by_text("Drag the operator").click)
    learned, price = heights(page), page.get_by_text("higher than that of the learned operator")
    hold_and_pull(page, handles(page).last, 400)
    place = page.locator("figure").bounding_box()
    after(page, page.mouse.up)
    assert set(heights(page)) == {0} and price.is_visible()
    assert page.locator("figure").bounding_box() == pytest.approx(place, abs=2)
    after(page, lambda: page.keyboard.press("PageUp"))
    assert heights(page)[-1] == 0.1
    visit(page, page.url)
    assert heights(page)[-1] == 0.1 and price.is_visible()
    for _ in range(2):
        after(page, page.get_by_role("button", name="Undo").click)
    assert heights(page) == learned and not price.is_visible()
