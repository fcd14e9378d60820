/** Set at build time. Links and the router add it by themselves; fetches and absolute URLs must. */
export const BASE_PATH = process.env.NEXT_PUBLIC_BASE_PATH ?? '';
