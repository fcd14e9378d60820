import { join } from 'node:path';
import envPaths from 'env-paths';

/** Where evidence comes from and where it is kept. */
export interface SourceSettings {
  kubeconfig?: string;
  context?: string[];
  db?: string;
  /** Each is `[NAME=]PATH`. */
  from?: string[];
  /** False lets `from` skip the audit events that count only as use. */
  usage?: boolean;
}

export interface ServeSettings extends SourceSettings {
  host: string;
  port: number;
  tlsCert?: string;
  tlsKey?: string;
  /** Each is `[NAME=]PATH`. */
  auditLog?: string[];
  auditTokenFile?: string;
  demo?: boolean;
}

export const defaultDatabase = () => join(envPaths('rolecall', { suffix: '' }).data, 'rolecall.db');
