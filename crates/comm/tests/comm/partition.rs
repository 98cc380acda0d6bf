use proptest::prelude::{Just, Strategy, prop_oneof, proptest};
use ringfield_comm::{Layout, Partition};

fn layouts() -> impl Strategy<Value = Layout> {
    prop_oneof![Just(Layout::Cyclic), (1..20_usize).prop_map(|unit| Layout::Blocks { unit })]
}

proptest! {
    #![proptest_config(crate::seeded(500))]

    #[test]
    fn each_item_has_one_owner(layout in layouts(), total in 0..300_usize, ranks in 1..40_usize) {
        let partition = Partition::new(layout, total, ranks);
        let mut seen = Vec::new();
        for rank in 0..ranks {
            assert_eq!(partition.count(rank) > 0, rank < partition.occupied_ranks());
            for (local, index) in partition.indices(rank).enumerate() {
                assert_eq!((partition.owner(index), partition.index(rank, local)), (rank, index));
                seen.push(index);
            }
        }
        seen.sort();
        assert_eq!(seen, (0..total).collect::<Vec<_>>());
    }

    #[test]
    fn shares_differ_by_one_unit(layout in layouts(), total in 0..300_usize, ranks in 1..40_usize) {
        let unit = if let Layout::Blocks { unit } = layout { unit } else { 1 };
        let partition = Partition::new(layout, total, ranks);
        let units = (0..ranks).map(|rank| partition.count(rank).div_ceil(unit));
        assert!(units.clone().max().unwrap() - units.min().unwrap() <= 1);
    }

    #[test]
    fn a_window_selects_its_items(layout in layouts(), start in 0..120_usize, length in 0..120_usize) {
        let (partition, window) = (Partition::new(layout, 101, 7), start..start + length);
        for rank in 0..7 {
            let selected = partition.local_range(rank, &window).map(|i| partition.index(rank, i));
            assert!(selected.eq(partition.indices(rank).filter(|index| window.contains(index))));
        }
    }
}
