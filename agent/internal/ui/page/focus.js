// Keeps what the reader is at in sight, although lists are sorted anew and the header covers the top of the window.

const MARGIN = 8;

// coveredHeight is how far down the header and the banner reach.
const coveredHeight = () => Math.max(0, ...[...document.querySelectorAll(".top, .alert")].map((element) => element.getBoundingClientRect().bottom));

export function reveal(element) {
  element.scrollIntoView({ block: "nearest", inline: "nearest" });
  scrollBy(0, Math.min(0, element.getBoundingClientRect().top - coveredHeight() - MARGIN));
}

const hasKeyboardFocus = (element) => element.matches("main :focus-visible");

// keepingFocus runs a change to the page, and follows the focused element if that moves it.
export function keepingFocus(change) {
  const focused = document.activeElement;
  const before = focused.getBoundingClientRect();
  const wasInSight = hasKeyboardFocus(focused) && before.bottom > coveredHeight() && before.top < innerHeight;
  change();
  if (!focused.isConnected) return;
  // In a browser without moveBefore, an element loses the focus when it is moved.
  if (document.activeElement !== focused) focused.focus({ preventScroll: true });
  if (wasInSight && focused.getBoundingClientRect().top !== before.top) reveal(focused);
}

// Coming back to the window gives the focus again to the element that had it, which must not scroll the page.
let lastFocused = null;
addEventListener("focusin", ({ target }) => {
  if (target !== lastFocused && hasKeyboardFocus(target)) reveal(target);
  lastFocused = target;
});
