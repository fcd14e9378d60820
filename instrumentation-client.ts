import { config } from 'zod';

// Zod probes for eval as it builds its first schema, which a content security policy reports as a violation.
config({ jitless: true });
