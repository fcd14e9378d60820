import * as z from 'zod';

export const signInShape = z.object({
  token: z.string().describe('A bearer token that the cluster accepts.'),
  cluster: z.string().optional().describe('The cluster that the token is for. Absent: the one that signs people in.'),
});

export const sessionShape = z.object({
  user: z.string(),
  impersonator: z.string().optional().describe('Whose token it is, when that person impersonates the user.'),
  clusters: z
    .array(z.object({ name: z.string(), hasToken: z.boolean() }))
    .describe('The live clusters, each of which takes a token of its own. The first signs people in.'),
});

export type Session = z.output<typeof sessionShape>;
