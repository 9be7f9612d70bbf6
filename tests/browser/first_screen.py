"""Counting what a visitor sees without scrolling."""

_SEEN = r"""() => {
    const inView = box => box.width > 1 && box.height > 1 && box.bottom > 0 && box.right > 0
        && box.top < innerHeight && box.left < innerWidth
    const shows = element => element.checkVisibility({opacityProperty: true, visibilityProperty: true})
        && !element.closest('details:not([open]) > :not(summary), #js-plotly-tester')
        && !element.textContent.startsWith('Skip to main')  // for screen readers
    const words = [], walker = document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT)
    const ticksAndIcons = '.xtick, .ytick, [data-testid=stIconMaterial], [role=img][translate=no]'
    while (walker.nextNode()) {
        const node = walker.currentNode, range = document.createRange()
        if (!shows(node.parentElement) || node.parentElement.closest(ticksAndIcons)) continue
        for (const word of node.data.matchAll(/\S+/g)) {
            range.setStart(node, word.index)
            range.setEnd(node, word.index + word[0].length)
            if (inView(range.getBoundingClientRect())) words.push(word[0])
        }
    }
    const visible = selector => [...document.querySelectorAll(selector)]
        .filter(each => shows(each) && inView(each.getBoundingClientRect()))
    for (const box of visible('input[type=text], input[type=number], input:not([type]), textarea'))
        words.push(...(box.value || box.placeholder).split(/\s+/))

    // A widget's parts, such as a list's box and its arrow, are one control.
    const wholes = ['Selectbox', 'MultiSelect', 'Slider', 'Checkbox', 'FileUploaderDropzone']
        .map(name => `[data-testid=st${name}]`).join()
    const help = '[data-testid=stTooltipIcon]:has(svg.icon), [data-testid=stTooltipIcon]:has([aria-label^=Help])'
    const parts = 'a, button, summary, input, textarea, [role=tab], [role=radio], [role=button], .legendtoggle'
    const controls = new Set(visible(`${wholes}, ${help}, ${parts}`)
        .map(each => each.closest(help) ?? each.closest(wholes) ?? each))
    const name = each => (each.textContent || each.ariaLabel || each.dataset.testid || each.tagName).slice(0, 30)
    return {words: words.filter(word => /[\p{L}\p{N}]/u.test(word)), controls: [...controls].map(name)}
}"""
_LOGO = ["Learning", "to", "Aggregate"]  # a picture


def first_screen(page):
    """The words and numbers outside the charts' ticks, and all that can be clicked or typed in, even in part."""
    seen = page.evaluate(_SEEN)
    return _LOGO + seen["words"], seen["controls"]
