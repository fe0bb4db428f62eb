// What a reader can see of a page, once its maths is typeset and its folds are open.
async () => {
  await window.MathJax?.startup?.promise;
  await document.fonts.ready;
  const all = (selector, root = document) => [...root.querySelectorAll(selector)];
  const article = document.querySelector("article") ?? document.body;
  all("details", article).forEach((fold) => (fold.open = true));

  // Something wide is a fault, unless it lies in a box of its own that the reader can scroll.
  const width = document.documentElement.clientWidth;
  const overflowing = document.documentElement.scrollWidth > width ? ["the page"] : [];
  const descend = (element) => {
    if (element.getBoundingClientRect().right > width + 1) overflowing.push(element.outerHTML.slice(0, 80));
    else if (!/auto|scroll/.test(getComputedStyle(element).overflowX) && !element.matches("mjx-assistive-mml, svg"))
      [...element.children].forEach(descend);
  };
  [...article.children].forEach(descend);

  const without = (selector) => {
    const copy = article.cloneNode(true);
    all(selector, copy).forEach((element) => element.remove());
    return copy.textContent;
  };
  return {
    overflowing,
    text: without("script, style"),
    prose: without("script, style, code, pre, mjx-container"),
    anchors: all("[id]").map((element) => element.id),
    links: all("a[href]").map((link) => link.href),
    "missing image": all("img").filter((image) => !image.naturalWidth).map((image) => image.src),
    "no alt text": all("img", article).filter((image) => !image.alt || image.alt.endsWith(".png")).map((image) => image.src),
    "bad maths": all("[data-mjx-error], [data-mml-node=mtext][fill=red]").map((part) => part.closest("mjx-container").textContent),
    traceback: all(".output.traceback").map((output) => output.textContent.slice(0, 60)),
  };
}
