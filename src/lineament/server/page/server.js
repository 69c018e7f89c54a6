// Talk to the server that sent this page.

import { h } from "./dom.js";

const BUSY_RETRIES = 3;
const BLANK = "data:image/svg+xml,%3Csvg xmlns='http://www.w3.org/2000/svg' viewBox='0 0 1 1'/%3E";

export const keepToken = (token) => sessionStorage.setItem("token", token);

async function request(method, path, body, retries = BUSY_RETRIES) {
  const token = sessionStorage.getItem("token");
  const headers = token ? { Authorization: `Bearer ${encodeURI(token)}` } : {};
  const asJson = body && !(body instanceof FormData);
  if (asJson) headers["Content-Type"] = "application/json";
  const response = await fetch(path, { method, headers, body: asJson ? JSON.stringify(body) : body }).catch(() => {
    throw new Error("The server does not answer. Is lineament serve still running?");
  });
  if (response.ok) return response;
  if (response.status === 503 && method === "GET" && retries) {
    await new Promise((resume) => setTimeout(resume, 1000));
    return request(method, path, body, retries - 1);
  }
  const { error } = await response.json().catch(() => ({ error: `the server answered ${response.status}` }));
  throw Object.assign(new Error(error), { status: response.status });
}

export const send = async (method, path, body) => (await request(method, path, body)).json();

export const get = (path, query = {}) => send("GET", `${path}?${new URLSearchParams(query)}`);

export function upload(path, fields) {
  const form = new FormData();
  for (const [name, values] of Object.entries(fields)) {
    for (const value of [values].flat()) form.append(name, value);
  }
  return send("POST", path, form);
}

// An <img> cannot send the token, so pictures are fetched. Only those near the screen are, to keep other requests quick.
const loaders = new WeakMap();
const nearScreen = new IntersectionObserver((entries) => {
  for (const { target } of entries.filter((entry) => entry.isIntersecting)) {
    nearScreen.unobserve(target);
    loaders.get(target)();
  }
}, { rootMargin: "400px" });

export function picture(path, properties) {
  const image = h("img", { src: BLANK, draggable: "false", ...properties });
  loaders.set(image, async () => {
    const response = await request("GET", path).catch(() => null);
    if (response?.status !== 200) {
      image.src = "static/absent.svg";
      image.dispatchEvent(new Event("absent"));
      return;
    }
    image.src = URL.createObjectURL(await response.blob());
    image.addEventListener("load", () => URL.revokeObjectURL(image.src), { once: true });
  });
  nearScreen.observe(image);
  return image;
}

export const face = (id, alt = "") =>
  id ? picture(`page/faces/${id}/picture`, { class: "face", alt }) : h("img", { class: "face", alt, src: "static/absent.svg" });
