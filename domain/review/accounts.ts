import { SERVICE_ACCOUNTS, type Subject } from '../rbac/subjects';

const ACCOUNTS_OF = `${SERVICE_ACCOUNTS}:`;

/** The namespace of a service account, or of the group of all the accounts in one. */
export const accountsNamespaceOf = ({ kind, name, namespace }: Subject) =>
  kind === 'Group' && name.startsWith(ACCOUNTS_OF) ? name.slice(ACCOUNTS_OF.length) : namespace;
