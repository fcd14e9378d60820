'use client';

import { NAVIGATION } from '../shell/navigation';
import { buttonClass } from '../ui/button';
import { AppLink } from '../url/app-link';
import { useUrl } from '../url/use-url';

const VIEWS = ['/subject', '/changes', '/matrix', '/graph', '/usage', '/risks'];

/** The other pages about one subject, by their names in the side bar. A narrow screen has room for the first. */
export function SubjectViews({ subject }: { subject: string | undefined }) {
  const { pathname } = useUrl();
  if (!subject) return null;
  return VIEWS.filter((href) => href !== pathname).map((href) => (
    <AppLink
      key={href}
      href={href}
      query={{ subject }}
      className={`${buttonClass({ small: true })} max-sm:not-first:hidden`}
    >
      {NAVIGATION.find(({ path }) => path === href)?.title}
    </AppLink>
  ));
}
