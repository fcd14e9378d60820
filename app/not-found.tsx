import { buttonClass } from '@/components/ui/button';
import { EmptyState } from '@/components/ui/empty-state';
import { AppLink } from '@/components/url/app-link';

export default function NotFound() {
  return (
    <div className="space-y-5">
      <h1 className="page-title">Page not found</h1>
      <EmptyState kind="no-match" title="There is no page at this address">
        <p>Check the link for a slip, or start from the overview.</p>
        <AppLink href="/" className={buttonClass({ variant: 'primary' })}>
          Go to the overview
        </AppLink>
      </EmptyState>
    </div>
  );
}
