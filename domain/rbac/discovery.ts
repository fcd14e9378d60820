/** One resource that an API server serves, merged over its versions. */
export interface ApiResource {
  group: string;
  resource: string;
  kind: string;
  namespaced: boolean;
  singular?: string;
  shortNames?: string[];
  versions: string[];
  verbs: string[];
  subresources: string[];
}
