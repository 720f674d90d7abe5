export const MODEL_HOSTS = ["api.anthropic.com", "api.openai.com"];

/** Where, in its container, the scripted model finds and leaves its files. */
export const MODEL_FILES = {
  cert: "/srv/cert.pem",
  key: "/srv/key.pem",
  script: "/srv/script.json",
  requests: "/srv/requests.jsonl",
};
