// Keeps the served page current. It changes only the nodes that differ, so what the reader has opened, scrolled or
// selected stays as it is. All markup comes from the server, which has escaped the agents' text.

const lost = document.getElementById("lost");
const changes = new EventSource(`changes${location.search}`);

changes.addEventListener("message", ({ data }) => {
  const { id, markup } = JSON.parse(data);
  const template = document.createElement("template");
  template.innerHTML = markup;
  keepingPlace(() => updateChildren(document.getElementById(id), template.content));
});

changes.addEventListener("open", () => {
  lost.hidden = true;
});

changes.addEventListener("error", () => {
  if (!lost.hidden) return;
  lost.querySelector("time").textContent = new Date().toLocaleTimeString();
  lost.hidden = false;
  document.title = document.title.replace(/^Live · /, "Connection lost · ");
});

/** What a node is known by from one version to the next. A fold or a task goes by its name, without its changing mark. */
function keyOf(node) {
  if (!(node instanceof Element)) return node.nodeName;
  const label = node.querySelector(":scope > summary > .label, :scope.item > h3");
  const name = (label?.querySelector(".lead > :last-child") ?? label)?.textContent;
  return `${node.nodeName} ${node.id || node.dataset.key || name || node.classList[0]}`;
}

function updateChildren(parent, wanted) {
  const old = new Map();
  for (const child of parent.childNodes) {
    const key = keyOf(child);
    if (!old.has(key)) old.set(key, []);
    old.get(key).push(child);
  }
  const children = [...wanted.childNodes].map((child) => {
    const match = old.get(keyOf(child))?.shift();
    if (match) update(match, child);
    return match ?? child;
  });
  // A node that is moved loses its scroll position, so those that go are taken out first.
  for (const child of [...old.values()].flat()) child.remove();
  let next = parent.firstChild;
  for (const child of children) {
    if (child === next) next = next.nextSibling;
    else parent.insertBefore(child, next);
  }
}

function update(node, wanted) {
  if (node.isEqualNode(wanted)) return;
  if (!(node instanceof Element)) {
    node.data = wanted.data;
    return;
  }
  // Whether a fold is open is the reader's choice.
  for (const name of new Set([...node.getAttributeNames(), ...wanted.getAttributeNames()])) {
    if (name === "open" || node.getAttribute(name) === wanted.getAttribute(name)) continue;
    if (wanted.hasAttribute(name)) node.setAttribute(name, wanted.getAttribute(name));
    else node.removeAttribute(name);
  }
  if (!node.classList.contains("part")) updateChildren(node, wanted);
}

/** Makes a change without moving what the reader is looking at. An output that is scrolled to its end stays there. */
function keepingPlace(change) {
  const outputs = () => [...document.querySelectorAll(".output")];
  const scrolledBack = outputs().filter((pre) => pre.scrollHeight - pre.scrollTop - pre.clientHeight > 8);
  // The smallest element in view is the least likely to have the change inside it.
  const landmarks = (scrollY > 0 ? [0.15, 0.3, 0.45, 0.6] : [])
    .flatMap((part) => document.elementFromPoint(innerWidth / 2, innerHeight * part) ?? [])
    .map((element) => element.closest(".output") ?? element)
    .map((element) => ({ element, box: element.getBoundingClientRect() }))
    .sort((a, b) => a.box.height - b.box.height);
  change();
  for (const pre of outputs()) if (!scrolledBack.includes(pre)) pre.scrollTop = pre.scrollHeight;
  const landmark = landmarks.find(({ element }) => element.isConnected);
  const shift = landmark ? landmark.element.getBoundingClientRect().top - landmark.box.top : 0;
  if (shift !== 0) scrollBy(0, shift);
}
