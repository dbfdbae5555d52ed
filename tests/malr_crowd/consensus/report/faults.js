// Every piece of text that shows, measured as the browser laid it out.
(wholeWords) => {
  const faults = new Set();
  const channels = (colour) => colour.match(/[\d.]+/g).map(Number);
  const behind = (element) => {
    if (!element) return [255, 255, 255];
    const [r, g, b, alpha = 1] = channels(getComputedStyle(element).backgroundColor);
    const under = alpha < 1 ? behind(element.parentElement) : [0, 0, 0];
    return [r, g, b].map((c, at) => alpha * c + (1 - alpha) * under[at]);
  };
  const light = (rgb) => [0.2126, 0.7152, 0.0722].reduce((sum, weight, at) => {
    const c = rgb[at] / 255; // relative luminance, as WCAG defines it
    return sum + weight * (c <= 0.04045 ? c / 12.92 : ((c + 0.055) / 1.055) ** 2.4);
  }, 0.05);

  const width = document.documentElement.clientWidth;
  if (document.documentElement.scrollWidth > width) faults.add("off the page: it scrolls sideways");
  const walker = document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT);
  while (walker.nextNode()) {
    const node = walker.currentNode, element = node.parentElement, text = node.data.trim();
    if (!text || !element.checkVisibility()) continue;
    const fault = (kind) => faults.add(`${kind}: ${text.slice(0, 40)}`);
    const range = document.createRange();
    for (const word of node.data.matchAll(/\S+/g)) {
      range.setStart(node, word.index);
      range.setEnd(node, word.index + word[0].length);
      const box = range.getBoundingClientRect();
      if (box.left < 0 || box.right > width) fault("off the page");
      for (let outer = element; outer !== document.body; outer = outer.parentElement) {
        const limit = outer.getBoundingClientRect();
        if (box.left < limit.left - 1 || box.right > limit.right + 1) fault("clipped");
      }
      if (wholeWords && /^\w+$/.test(word[0]) && range.getClientRects().length > 1) fault("broken");
    }
    const style = getComputedStyle(element);
    if (parseFloat(style.fontSize) < 12) fault("tiny");
    const [ink, paper] = [light(channels(style.color)), light(behind(element))];
    if (Math.max(ink / paper, paper / ink) < 4.5) fault("faint");
  }
  return [...faults];
}
