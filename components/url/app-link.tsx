'use client';

import Link from 'next/link';
import { useSearchParams } from 'next/navigation';
import type { ComponentProps } from 'react';
import type { Query } from '@/domain/questions/question';
import { following, withQuery } from './search';

interface Props extends Omit<ComponentProps<typeof Link>, 'href'> {
  /** From `pagePath`. */
  href: string;
  /** Applied last: `{ at: undefined }` leads back to the present. */
  query?: Query;
}

/** Every link between pages is one of these, so that cluster, time, theme and embedding follow the reader. */
export function AppLink({ href, query = {}, ...props }: Props) {
  return <Link prefetch={false} href={withQuery(following(href, useSearchParams()), query)} {...props} />;
}
