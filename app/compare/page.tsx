export { CompareScreen as default } from '@/components/compare/compare-screen';

export const metadata = { title: 'Compare' };
