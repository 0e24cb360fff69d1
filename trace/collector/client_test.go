package collector_test

import (
	"context"
	"encoding/json"
	"fmt"
	"net/netip"
	"os"
	"strconv"
	"testing"
	"time"

	"github.com/gosnmp/gosnmp"
	pb "github.com/openconfig/gnmi/proto/gnmi"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"

	"github.com/falsepath/falsepath/trace/device/fleet"
	"github.com/falsepath/falsepath/trace/pg"
)

// TestMain lets a collector's commands run this executable as `"$CLIENT" poll` or `"$CLIENT" subscribe`.
func TestMain(m *testing.M) {
	clients := map[string]func(context.Context) error{"poll": storeSystemName, "subscribe": storeMarkers}
	if client := clients[os.Args[len(os.Args)-1]]; client != nil {
		if err := client(context.Background()); err != nil {
			fmt.Fprintln(os.Stderr, "error:", err)
			os.Exit(1)
		}
		return
	}
	executable, err := os.Executable()
	if err == nil {
		err = os.Setenv("CLIENT", executable)
	}
	if err != nil {
		panic(err)
	}
	m.Run()
}

func storeValue(ctx context.Context, address, value string) error {
	conn, err := pg.Connect(ctx, os.Getenv("DATABASE_URL"))
	if err != nil {
		return err
	}
	defer conn.Close(ctx)
	_, err = conn.Exec(ctx, "INSERT INTO collected VALUES ($1::text::inet, $2)", address, value)
	return err
}

// storeSystemName stores the sysName of the switch in the environment.
func storeSystemName(ctx context.Context) error {
	port, err := strconv.ParseUint(os.Getenv("FALSEPATH_SNMP_PORT"), 10, 16)
	if err != nil {
		return err
	}
	client := &gosnmp.GoSNMP{
		Target: os.Getenv("FALSEPATH_ADDRESS"), Port: uint16(port), Community: os.Getenv("FALSEPATH_COMMUNITY"),
		Version: gosnmp.Version2c, Timeout: time.Minute,
	}
	if err := client.Connect(); err != nil {
		return err
	}
	response, err := client.Get([]string{".1.3.6.1.2.1.1.5.0"})
	if err != nil {
		return err
	}
	return storeValue(ctx, client.Target, string(response.Variables[0].Value.([]byte)))
}

// storeMarkers stores each marker of the first switch of the inventory file, until its stream ends.
func storeMarkers(ctx context.Context) error {
	var listing fleet.Listing
	data, err := os.ReadFile(os.Getenv("FALSEPATH_INVENTORY"))
	if err != nil {
		return err
	}
	if err := json.Unmarshal(data, &listing); err != nil {
		return err
	}
	address := netip.AddrPortFrom(listing.Switches[0].Address, listing.Switches[0].GNMIPort)
	conn, err := grpc.NewClient("passthrough:///"+address.String(), grpc.WithTransportCredentials(insecure.NewCredentials()), grpc.WithNoProxy())
	if err != nil {
		return err
	}
	stream, err := pb.NewGNMIClient(conn).Subscribe(ctx)
	if err != nil {
		return err
	}
	path := &pb.Path{Elem: []*pb.PathElem{{Name: "system"}, {Name: "state"}, {Name: "motd-banner"}}}
	list := &pb.SubscriptionList{Encoding: pb.Encoding_PROTO, Subscription: []*pb.Subscription{{Path: path, Mode: pb.SubscriptionMode_ON_CHANGE}}}
	if err := stream.Send(&pb.SubscribeRequest{Request: &pb.SubscribeRequest_Subscribe{Subscribe: list}}); err != nil {
		return err
	}
	for {
		response, err := stream.Recv()
		if err != nil {
			return err
		}
		for _, update := range response.GetUpdate().GetUpdate() {
			if err := storeValue(ctx, address.Addr().String(), update.GetVal().GetStringVal()); err != nil {
				return err
			}
		}
	}
}
