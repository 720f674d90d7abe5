const URL_FORM = /^(?:https?|git|ssh|git\+ssh|ssh\+git):\/\/(?:[^/@]*@)?(?:www\.|ssh\.)?github\.com(?::\d+)?\/(.*)$/i;
const SCP_FORM = /^(?:[^/@:]+@)?(?:ssh\.)?github\.com:\/?(.*)$/i;

/** "owner/name" for a remote on github.com, over HTTPS or ssh. */
export function parseRemote(url: string): string | undefined {
  const path = (URL_FORM.exec(url.trim()) ?? SCP_FORM.exec(url.trim()))?.[1] ?? "";
  const repository = path.replace(/\/$/, "").replace(/\.git$/i, "");
  return /^[a-z0-9][\w-]*\/(?!\.+$)[\w.-]+$/i.test(repository) ? repository : undefined;
}
