export { RefusalsScreen as default } from '@/components/refusals/refusals-screen';

export const metadata = { title: 'Refusals' };
