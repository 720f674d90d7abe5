import * as z from "zod";
import { CLAIM_COLOUR, type LabelApi } from "../claims/labels.js";
import type { RepositoryApi } from "./api.js";

const labelSchema = z.object({ name: z.string(), description: z.string().nullish() });

export function labelApi(api: RepositoryApi): LabelApi {
  return {
    taken: [422],
    list: () => api.getAll("/labels", {}, labelSchema),
    read: (name) => api.get(`/labels/${name}`, labelSchema),
    create: (name, description) =>
      api.send({ method: "POST", path: "/labels", body: { name, color: CLAIM_COLOUR, description } }),
    describe: (name, description) => api.send({ method: "PATCH", path: `/labels/${name}`, body: { description } }),
    delete: (name) => api.send({ method: "DELETE", path: `/labels/${name}` }),
    attach: (issue, name) => api.send({ method: "POST", path: `/issues/${issue}/labels`, body: { labels: [name] } }),
  };
}
