export type Toleration = {
  key?: string | undefined;
  operator?: "Equal" | "Exists" | undefined;
  value?: string | undefined;
  effect?: "NoSchedule" | "PreferNoSchedule" | "NoExecute" | undefined;
  tolerationSeconds?: number | undefined;
};

/** The section `kubernetes` of the user's own config. `storageSize` is in bytes. */
export type ClusterSettings = {
  context?: string | undefined;
  namespace?: string | undefined;
  storageClass?: string | undefined;
  storageSize?: number | undefined;
  nodeSelector?: Record<string, string> | undefined;
  tolerations?: Toleration[] | undefined;
  imagePullSecrets?: string[] | undefined;
};
