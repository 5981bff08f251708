// Runs in the report's sandbox: shows the page that the console hands over, and tells its height.

let observer;

addEventListener("message", ({ source, origin, data }) => {
  if (source !== parent) return;
  const page = new DOMParser().parseFromString(data, "text/html").documentElement;
  document.documentElement.replaceWith(page);
  const tell = () => parent.postMessage(Math.ceil(page.getBoundingClientRect().height), origin);
  observer?.disconnect();
  observer = new ResizeObserver(tell);
  observer.observe(page);
  tell();
});
